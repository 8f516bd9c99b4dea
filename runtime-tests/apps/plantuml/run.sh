# PlantUML draws a sequence diagram and an activity diagram with Java 2D and the JDK's font rasteriser.
# packages: plantuml fonts-dejavu-core
# timeout: 240
{ echo @startuml; for n in $(seq 40); do echo "P$((n % 7)) -> P$((n * 3 % 5)) : **step** $n"; done; echo @enduml; } > calls.puml
{ echo @startuml; echo start; for n in $(seq 8); do printf 'if (test %s?) then\n:work;\nelse\n:rest;\nendif\n' "$n"; done; echo @enduml; } > flow.puml
"$JAVA" -Djava.awt.headless=true -Duser.home="$PWD" -jar /usr/share/plantuml/plantuml.jar -nometadata calls.puml flow.puml
sha256sum calls.png flow.png
