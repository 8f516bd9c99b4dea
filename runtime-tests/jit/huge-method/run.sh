# A hot method of 56 KB is compiled, and so is one with a long row of loops.
# modes: default
{
  echo 'public class Huge { static int[] cells = new int[64]; static int mix(int x) {'
  for _ in $(seq 4000); do echo 'x = x * 31 + cells[x & 63];'; done
  echo 'return x; } static long loops(long n) { long sum = 0;'
  for k in $(seq 1200); do echo "for (long i = 0; i < n; i++) sum += i ^ $k;"; done
  echo 'return sum; } public static void main(String[] args) { int x = 1;'
  echo 'for (int i = 0; i < 1300; i++) x = cells[i & 63] = mix(x + i);'
  echo 'for (int i = 0; i < 1300; i++) x += loops(2); System.err.println(x); } }'
} > Huge.java
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 Huge.java
# With saved code, nothing would be compiled.
export XDG_CACHE_HOME=$PWD/cache
"$JAVA" -Xbatch -XX:TieredStopAtLevel=1 -XX:-DontCompileHugeMethods -XX:+PrintCompilation -cp . Huge 2> result > log
cat result
for method in mix loops; do grep -Eo -m 1 "Huge::$method +\([0-9]+ (nodes|bytes)" log | cut -d ' ' -f 1; done
