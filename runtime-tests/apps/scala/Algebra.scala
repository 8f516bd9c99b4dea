import scala.concurrent._
import scala.concurrent.duration._
import ExecutionContext.Implicits.global

sealed trait Term {
  def +(other: Term): Term = Sum(this, other).simplified
  def *(other: Term): Term = Product(this, other).simplified
  def simplified: Term = this match {
    case Sum(Number(a), Number(b)) => Number(a + b)
    case Product(Number(a), Number(b)) => Number(a * b)
    case Sum(Number(zero), term) if zero == 0 => term
    case Product(Number(zero), _) if zero == 0 => Number(0)
    case other => other
  }
  lazy val derivative: Term = this match {
    case Number(_) => Number(0)
    case X => Number(1)
    case Sum(a, b) => a.derivative + b.derivative
    case Product(a, b) => a.derivative * b + b.derivative * a
  }
  def at(x: BigInt): BigInt = this match {
    case Number(n) => n
    case X => x
    case Sum(a, b) => a.at(x) + b.at(x)
    case Product(a, b) => a.at(x) * b.at(x)
  }
}
case class Number(value: BigInt) extends Term
case object X extends Term
case class Sum(a: Term, b: Term) extends Term
case class Product(a: Term, b: Term) extends Term

object Algebra extends App {
  implicit def number(value: Int): Term = Number(value)
  val polynomial = (1 to 9).map(root => X + -root).reduce(_ * _)
  val values = Future.traverse(Stream.iterate(polynomial)(_.derivative).take(5).toList)(term => Future(term.at(12)))
  println(Await.result(values, 10.minutes))
  println((1 to 20000).par.map(polynomial.at(_)).groupBy(_ % 13).seq.mapValues(_.size).toList.sorted)
  val structural: { def size: Int } = "a b c".split(' ').toVector
  println(structural.size)
}
