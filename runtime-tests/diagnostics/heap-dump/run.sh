# Heap dumps, on request and at the first OutOfMemoryError, hold what VisualVM's reader finds in HotSpot's.
# packages: visualvm
# cp: ../visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar
# modes: default
mkdir dumps
"$JAVA" -Xmx32m -Dflavour=mint -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=dumps -cp "$CLASSES" Subject |
    sed -E 's/[0-9]+(\.[0-9]+)?/N/g'
stat -c %a dumps/*.hprof
"$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 -cp "$CP" Reader dumps/*.hprof
