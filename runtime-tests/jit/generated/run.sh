# Seeded random programs that aim at the optimiser. scripts/random-programs runs more of them.
# modes: default
# timeout: 180
"$JAVA_HOME/bin/java" -cp "$CLASSES" Generator 1 40
"$JAVA_HOME/bin/javac" -J-XX:TieredStopAtLevel=1 -cp "$CLASSES" -d . Program*.java
for mode in -Xint -Xmixed -Xbatch; do
  "$JAVA" "$mode" -XX:CompileThreshold=100 -cp "$CLASSES:." Runner 1 40
done
