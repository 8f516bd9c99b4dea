# The options and jcmd start, limit and write recordings, another process streams the repository, and the JDK's tool reads the files.
# modes: default
# timeout: 300
jcmd() { "$JAVA_HOME/bin/jcmd" -J-XX:TieredStopAtLevel=1 "$pid" "$@"; }
jfr() { "$JAVA_HOME/bin/jfr" -J-XX:TieredStopAtLevel=1 "$@"; }
mkfifo input output
"$JAVA" -Xlog:jfr+startup=off -XX:FlightRecorderOptions:repository=repository,stackdepth=3,maxchunksize=1M \
    -XX:StartFlightRecording:name=bounded,filename=bounded.jfr,maxsize=2M,settings=none \
    -XX:StartFlightRecording=name=later,delay=1h -cp "$CP" Writer < input > output &
exec 3> input 4< output
read -r pid <&4

printf '%s\n' 'JFR.start name=asked settings=none +jdk.JVMInformation#enabled=true' JFR.check JFR.configure \
    'JFR.dump name=asked filename=dumped.jfr' 'JFR.stop name=asked' 'JFR.stop name=absent' > commands
jcmd -f commands | grep -oE '^(Started recording|Recording [0-9]+: name=[a-z]+|Stack depth.*|Max chunk.*|Dumped recording|Stopped.*|Could not find.*)' |
    sed 's/ [0-9]*: name/ name/'
jfr print --events JVMInformation dumped.jfr | grep javaArguments
"$JAVA_HOME/bin/java" -cp "$CP" Follower repository/*

exec 3>&-
cat <&4
wait
"$JAVA_HOME/bin/java" -cp "$CP" Follower bounded.jfr
echo "left in the repository: $(find repository -type f | wc -l)"

for option in StartFlightRecording:durationn=1s StartFlightRecording:filename=missing/folder.jfr FlightRecorderOptions:colour=red; do
    "$JAVA" "-XX:$option" -version > /dev/null 2>&1 || echo "$option: $?"
done
