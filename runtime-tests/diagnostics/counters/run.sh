# The JDK's jps, jstat, jinfo, jmap and jcmd find a running VM and read its counters. The file is private, and goes at exit.
# jdk: 8-
# modes: default
# timeout: 180
tool() { "$JAVA_HOME/bin/$1" -J-XX:TieredStopAtLevel=1 -J-Dsun.tools.attach.attachTimeout=60000 "${@:2}"; }
column() { awk -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i } NR == 2 { print $at }'; }
files() { find /tmp/hsperfdata_* -name "$pid" -printf '%m\n' 2> /dev/null || true; }
start() {
    rm -f input output
    mkfifo input output
    "$JAVA" "$@" -Xmx200m -Dcolour=green -cp "$CP" Idle first second < input > output &
    pid=$!
    exec 3> input 4< output
    read -r _ <&4
}
stop() {
    exec 3>&-
    wait
}

start
# The counters are sampled, so they may lag.
until [ "$(tool jstat -gcutil "$pid" 2> /dev/null | column FGC)" = 1 ]; do kill -0 "$pid"; done
echo "mode: $(files)"
echo "jps: $(tool jps -mv | grep -c "^$pid Idle first second .*-Dcolour=green")"
echo "cause: $(tool jstat -gccause "$pid" | column LGCC)"
echo "classes counted: $(($(tool jstat -class "$pid" | column Loaded) > 100))"
echo "failures counted: $(tool jstat -compiler "$pid" | column Failed | grep -c '^[0-9]')"
echo "greatest age known: $(tool jstat -gcnew "$pid" | column MTT | grep -c '^[1-9]')"
tool jinfo -flag +HeapDumpOnOutOfMemoryError "$pid"
tool jinfo -flag HeapDumpOnOutOfMemoryError "$pid"
tool jcmd "$pid" VM.command_line | grep java_command
if [ -e "$JAVA_HOME/lib/modules" ]; then
    # The tools themselves also run on the VM under test.
    echo "jps on this VM: $("$JAVA" -m jdk.jcmd/sun.tools.jps.Jps | grep -c "^$pid Idle")"
    tool jcmd "$pid" GC.heap_dump -gz=1 "$PWD/heap.gz" > /dev/null
    gunzip heap.gz
    head -c 12 heap && echo
fi
stop
echo "after the exit: $(files)"

for option in -XX:-UsePerfData -XX:+PerfDisableSharedMem; do
    start "$option"
    echo "$option: $(tool jps | grep -c "^$pid " || true) $(files)"
    stop
done
