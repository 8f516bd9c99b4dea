# A program with only the recorder's own permissions can record, and the library's log follows a change of level.
# jdk: 17-21
# modes: default
# timeout: 120
cat > policy <<'POLICY'
grant {
    permission jdk.jfr.FlightRecorderPermission "accessFlightRecorder";
    permission jdk.jfr.FlightRecorderPermission "registerEvent";
    permission javax.management.MBeanServerPermission "createMBeanServer";
    permission javax.management.MBeanPermission "*", "invoke";
    permission java.lang.management.ManagementPermission "control";
};
POLICY
# With so few permissions the JDK warns, with the time, that it lacks its own events.
"$JAVA" -Xlog:jfr+system=off -Djava.security.manager -Djava.security.policy=policy -cp "$CP" Guarded
grep -o 'Stopped recording "guarded"' recorder.log
