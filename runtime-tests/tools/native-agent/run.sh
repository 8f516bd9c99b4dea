# A native profiler's use of JVMTI: class and thread events, stack traces, sampled allocations, tags and heap walks.
# modes: default
# jdk: 11-
# packages: gcc libc6-dev
${CC:-cc} -shared -fPIC -O1 -I"$JAVA_HOME/include" -I"$JAVA_HOME/include/linux" -o libprobe.so "$HERE/probe.c"
"$JAVA" -agentpath:"$PWD/libprobe.so=verbose" -cp "$CP" Probed
