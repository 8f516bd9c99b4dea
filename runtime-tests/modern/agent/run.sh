# Agents and management beans, on every release.
# jdk: 8-
printf '%s\n' 'Premain-Class: Watcher' 'Can-Retransform-Classes: true' > manifest
"$JAVA_HOME/bin/jar" cfm agent.jar manifest
"$JAVA" -javaagent:agent.jar=options -cp "$CP" Watcher
