require 'set'

Entry = Struct.new(:account, :cents, :memo) do
  include Comparable
  def <=>(other)
    [cents, account] <=> [other.cents, other.account]
  end
end

class Ledger
  include Enumerable
  def initialize
    @entries = []
  end
  def each(&block)
    @entries.each(&block)
  end
  def method_missing(name, *arguments)
    return super unless name =~ /\Apay_(\w+)/
    account = $1.to_sym
    self.class.define_method(name) { |cents, memo| @entries << Entry.new(account, cents, memo) }
    send(name, *arguments)
  end
end

random = Random.new(7)
ledger = Ledger.new
amounts = Fiber.new { loop { Fiber.yield random.rand(100_000) } }
50.times { ledger.pay_rent(amounts.resume, 'fiber') }
30_000.times { |n| ledger.send("pay_#{%w[food fuel books].sample(random: random)}", random.rand(9_999), "item #{n}") }
puts ledger.group_by(&:account).transform_values { |all| all.sum(&:cents) }.sort.inspect
puts ledger.max.to_a.inspect, ledger.map { |entry| entry.memo.gsub(/\d/) { |digit| digit.to_i % 3 } }.to_set.size
puts 4.times.map { |n| Thread.new { ledger.lazy.select { |entry| entry.cents % 4 == n }.first(900).sum(&:cents) } }.map(&:value)
File.binwrite('ledger.bin', Marshal.dump(ledger.first(99)))
puts File.stat('ledger.bin').size, Marshal.load(File.binread('ledger.bin')).min.memo
puts java.util.TreeMap.new({ 'b' => 2**80, 'a' => 1r / 3 }).to_a.inspect
begin
  ledger.audit
rescue NoMethodError => error
  puts error.name
end
