# A recording started by the usual flag holds the program's own events and the VM's, and the JDK's reader opens it.
# timeout: 120
# modes: default
"$JAVA" -Xlog:jfr+startup=off -XX:StartFlightRecording=filename=run.jfr,settings=profile -cp "$CP" Work
"$JAVA_HOME/bin/java" -cp "$CP" Report run.jfr
