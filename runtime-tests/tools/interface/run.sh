# JVMTI's errors for bad arguments and stale IDs, its hook for class files, its walks and late events, and attaching.
# packages: gcc libc6-dev
# jdk: 11-
# modes: default
${CC:-cc} -shared -fPIC -I"$JAVA_HOME/include" -I"$JAVA_HOME/include/linux" -o libchecker.so "$HERE/checker.c"
"$JAVA" -agentpath:"$PWD/libchecker.so" -Xbatch -cp "$CP" Checked "$CLASSES"
"$JAVA" -Djdk.attach.allowAttachSelf -cp "$CP" Attacher "$PWD/libchecker.so"
"$JAVA" -agentpath:"$PWD/absent.so" -version > /dev/null || echo "a missing agent ends the VM with status $?"
