# The Scala compiler builds a program with traits, pattern matching, futures and parallel collections, which then runs.
# packages: scala
# cp: scala-library.jar scala-compiler.jar scala-reflect.jar
# timeout: 240
"$JAVA" -cp "$CP" scala.tools.nsc.Main -usejavacp -nobootcp -d . "$HERE/Algebra.scala"
cat ./*.class | sha256sum
"$JAVA" -cp "$CP:." Algebra
