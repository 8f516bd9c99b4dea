# JaCoCo's agent instruments every class of a Rhino run as it loads, and the coverage of Rhino's parser is reported.
# packages: libjacoco-java librhino-java unzip
# cp: org.jacoco.core.jar asm-all.jar
# timeout: 240
unzip -q "$JARS/org.jacoco.agent.jar" jacocoagent.jar
"$JAVA" -javaagent:jacocoagent.jar=sessionid=run -cp "$JARS/js.jar" org.mozilla.javascript.tools.shell.Main \
  -version 200 "$HERE/../rhino/routes.js"
"$JAVA" -cp "$CP" Coverage "$JARS/js.jar"
