# A debugger steps a virtual thread over the places where it leaves its carrier, and reads one that is parked.
# sources: common/Session.java
# jdk: 21-
# modes: default
# timeout: 120
"$JAVA" -cp "$CP" Dispatcher "$JAVA" "$CP"
