# Event classes work without a recorder. rjvm has none for this release, and says so.
# jdk: 11
# modes: default
"$JAVA" -cp "$CP" Idle
if "$JAVA" -version 2>&1 | grep -q '^rjvm'; then
    "$JAVA" -XX:StartFlightRecording -cp "$CP" Idle 2> message && exit 1
    grep -q 'Flight Recorder needs JDK 17 or later, and this is JDK 11' message
fi
