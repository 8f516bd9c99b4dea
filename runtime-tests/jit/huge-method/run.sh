# A hot method of 56 KB is compiled.
# modes: default
{
  echo 'public class Huge { static int[] cells = new int[64]; static int mix(int x) {'
  for _ in $(seq 4000); do echo 'x = x * 31 + cells[x & 63];'; done
  echo 'return x; } public static void main(String[] args) { int x = 1;'
  echo 'for (int i = 0; i < 1300; i++) x = cells[i & 63] = mix(x + i); System.err.println(x); } }'
} > Huge.java
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Huge.java
# With saved code, nothing would be compiled.
export XDG_CACHE_HOME=$PWD/cache
"$JAVA" -Xbatch -XX:TieredStopAtLevel=1 -XX:-DontCompileHugeMethods -XX:+PrintCompilation -cp . Huge 2> result > log
cat result
grep -Eo -m 1 'Huge::mix +\([0-9]+ (nodes|bytes)' log | cut -d ' ' -f 1
