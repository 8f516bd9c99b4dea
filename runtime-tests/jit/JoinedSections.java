// Critical sections that follow each other still exclude other threads, and leave the monitor on every way out.
// modes: default checked
public class JoinedSections {
    static final class Account {
        long total;
        int[] limits = new int[64];

        synchronized Account add(int amount) {
            total += amount;
            return this;
        }

        synchronized Account addChecked(int index) {
            total += limits[index] + 1;
            return this;
        }

        /** The branch is first taken in compiled code, which deoptimises with the monitor held. */
        synchronized Account addRarely(int amount) {
            if (amount == -7) total += Thread.holdsLock(this) ? 1000 : 1;
            return this;
        }
    }

    static void chain(Account account, int index, int amount) { account.add(1).addChecked(index).addRarely(amount).add(2); }

    static void alternate(Account one, Account other) { one.add(1); other.add(2); one.add(3); }

    static void loop(Account account, int count) { for (int i = 0; i < count; i++) account.add(i); }

    static void checkedLoop(Account account, int count) { for (int i = 0; i < count; i++) account.addChecked(i * i >> 6); }

    public static void main(String[] args) throws InterruptedException {
        Account account = new Account(), other = new Account();
        Runnable work = () -> {
            for (int i = 0; i < 3000; i++) {
                chain(account, i & 63, i);
                alternate(account, i % 2 == 0 ? other : account);
                loop(account, 40 + i % 23);
                checkedLoop(account, 40 + i % 23);
            }
        };
        work.run();
        Thread second = new Thread(work);
        second.start();
        work.run();
        second.join();
        System.out.println(account.total + " " + other.total);

        Runnable[] surprises = {() -> chain(account, 64, 0), () -> chain(account, 0, -7), () -> checkedLoop(account, 90)};
        for (Runnable surprise : surprises) {
            try {
                surprise.run();
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println("out of bounds");
            }
            System.out.println(account.total + " " + Thread.holdsLock(account));
        }
    }
}
