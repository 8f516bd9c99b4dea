# Tomcat under load, with a recording that jcmd copies while it runs.
# packages: curl iproute2 tomcat10-common
# timeout: 600
export CATALINA_OPTS=-XX:StartFlightRecording:name=service,settings=profile,jdk.SocketWrite#threshold=0ms
source "$HERE/../tomcat/run.sh"
jcmd "$pid" JFR.dump name=service "filename=$PWD/tomcat.jfr" | grep -o 'Dumped recording'
jfr summary tomcat.jfr | grep -o '^ Version: 2'
java -cp "$CP" Findings tomcat.jfr
