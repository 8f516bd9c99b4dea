# jdb stops at breakpoints in a hot method, steps through it, and changes its result.
# jdk: 11-
# modes: default
# timeout: 120
"$JAVA" -cp "$CP" Typist "$JAVA" "$CP"
"$JAVA" -agentlib:jdwp=help | grep -c transport
