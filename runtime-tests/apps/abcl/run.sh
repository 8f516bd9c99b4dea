# Armed Bear Common Lisp compiles a file to JVM bytecode of an old version, loads it and runs it.
# packages: abcl
# timeout: 240
cp "$HERE/queens.lisp" .
"$JAVA" -cp "$JARS/abcl.jar" org.armedbear.lisp.Main --noinform --noinit --nosystem --batch \
  --eval '(load (compile-file "queens.lisp" :verbose nil :print nil))'
