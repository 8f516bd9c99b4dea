# The options of the JDK's debugger agent: attaching twice to a running program, onjcmd, onthrow, and the old spelling.
# jdk: 17-21
# modes: default
# length: long
# timeout: 180
listening=transport=dt_socket,server=y,address=127.0.0.1:0
start() {
    rm -f input output
    mkfifo input output
    "$JAVA" "$1" -cp "$CP" Served < input > output &
    pid=$!
    exec 3> input 4< output
}
await() { while read -r line <&4 && [[ $line != *"$1"* ]]; do :; done; }
visit() { await 'Listening for transport' && "$JAVA_HOME/bin/java" -cp "$CP" Visitor "${line##* }"; }
stop() {
    exec 3>&-
    wait "$pid"
    echo "ended"
}

start "-Xrunjdwp:$listening,suspend=n"
visit
visit
stop

start "-agentlib:jdwp=$listening,suspend=n,onjcmd=y"
await ready
for _ in 1 2; do "$JAVA_HOME/bin/jcmd" "$pid" VM.start_java_debugging | grep -E 'Debugging|Transport'; done
visit
stop

mkfifo launched
printf '#!/bin/sh\necho "$@" > %s/launched\n' "$PWD" > launch
chmod +x launch
start "-agentlib:jdwp=$listening,onthrow=java.io.SyncFailedException,launch=$PWD/launch"
await ready
echo throw >&3
read -r line < launched
"$JAVA_HOME/bin/java" -cp "$CP" Visitor "${line##*[ :]}"
stop
