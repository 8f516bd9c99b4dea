# An agent watches fields that compiled code and JNI use, and hears nothing of another field with the same name.
# packages: gcc libc6-dev
# jdk: 8-
# modes: default
${CC:-cc} -shared -fPIC -I"$JAVA_HOME/include" -I"$JAVA_HOME/include/linux" -o libwatcher.so "$HERE/watcher.c"
"$JAVA" -agentpath:"$PWD/libwatcher.so" -Xbatch -cp "$CP" Watched
