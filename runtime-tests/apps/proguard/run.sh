# ProGuard shrinks and obfuscates Sat4j, and Sat4j proves that eight pigeons need eight holes.
# packages: proguard-cli sat4j
# timeout: 300
"$JAVA" -jar "$JARS/proguard.jar" -injars "$JARS/org.ow2.sat4j.core.jar" -outjars small -dontwarn -dontnote \
  -dontoptimize -dontpreverify -keep 'class org.sat4j.BasicLauncher { *; }' -keep 'class **.SolverFactory { *; }' > log
find small -name '*.class' | sort | xargs cat | sha256sum
{
  echo 'p cnf 56 204'
  for pigeon in $(seq 0 7); do
    echo "$(seq -s ' ' $((pigeon * 7 + 1)) $((pigeon * 7 + 7))) 0"
    for other in $(seq 0 $((pigeon - 1))); do
      for hole in $(seq 7); do echo "-$((pigeon * 7 + hole)) -$((other * 7 + hole)) 0"; done
    done
  done
} > pigeons.cnf
{ "$JAVA" -cp "$JARS/org.ow2.sat4j.core.jar" org.sat4j.BasicLauncher pigeons.cnf || echo "s status $?"; } | grep '^s '
