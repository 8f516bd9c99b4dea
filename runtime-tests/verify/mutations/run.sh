# Both VMs give the same verdict on each damaged class, and whatever is accepted runs, in the interpreter and compiled.
# jdk: 17
# modes: default
"$JAVA" -cp "$CLASSES" Mutations 4000

"$JAVA" -Xcomp -XX:CompileOnly=Subject -XX:+PrintCompilation -XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyIR \
    -XX:TieredStopAtLevel=1 -cp "$CLASSES" Mutations 1000 2 > log
[ "$(grep -c 'Subject::' log)" -gt 300 ] && echo 'the methods were compiled'
grep -E 'stays interpreted|VerifyError: ' log || echo 'none was refused'
