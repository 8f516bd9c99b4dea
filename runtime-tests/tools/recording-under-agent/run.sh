# An event class goes on recording after an agent has retransformed it, and after it has been replaced by its file.
# modes: default
# timeout: 120
printf '%s\n' 'Premain-Class: Swapper' 'Can-Redefine-Classes: true' 'Can-Retransform-Classes: true' > manifest
"$JAVA_HOME/bin/jar" -J-XX:TieredStopAtLevel=1 cfm agent.jar manifest
# HotSpot warns, with the time, that it could not instrument the replacement.
"$JAVA" -Xlog:jfr+system=off -javaagent:agent.jar -cp "$CP" Swapper
