# The JDK's own jstack and jcmd attach, and get threads, locks, a deadlock, a histogram and a heap dump.
# jdk: 17
# modes: default
mkfifo input output
"$JAVA" -Dflavour=mint -cp "$CP" Target < input > output &
exec 3> input 4< output
read -r pid <&4

# What is said of the program's threads and the deadlock, without addresses, times or the library's frames.
digest() {
    sed -n '/^"own.*prio/,/^"[^o]/p; /^Found one/,/^Found 1/p' |
        sed -E 's/0x[0-9a-f]+/ADDRESS/g; s/^("[^"]*") #[0-9]+ (daemon prio=5) .*nid=ADDRESS ([^[]*[^[ ]).*/\1 \2 \3/' |
        grep -vE '^(\s*at (java|jdk)\.|.*Lambda|"[^o]|JNI|$)'
}
"$JAVA_HOME/bin/jstack" -l "$pid" | digest
jcmd() { "$JAVA_HOME/bin/jcmd" -J-XX:TieredStopAtLevel=1 "$pid" "$@"; }
stat -c %a "/tmp/.java_pid$pid"
printf '%s\n' Thread.print GC.class_histogram "GC.heap_dump $PWD/heap.hprof" VM.version VM.system_properties > commands
jcmd -f commands > answers
grep -E '^(Found|flavour)' answers
awk '$4 == "Target$Marker" { print $2, $4 }' answers
grep -oE '^(Heap dump file created|JDK [0-9]+|Total)' answers
head -c 18 heap.hprof && echo
jcmd GC.heap_dump "$PWD/heap.hprof" | grep -o 'File exists'
jcmd No.such_command 2>&1 | grep -o 'Unknown diagnostic command' || true

exec 3>&-
wait
test -e "/tmp/.java_pid$pid" || echo "the socket is gone"
