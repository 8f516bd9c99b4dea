# Maven compiles a project and runs its tests, all in one VM under a debugger that stops in one of them.
# packages: maven libmaven-compiler-plugin-java libmaven-resources-plugin-java libmaven-jar-plugin-java libsurefire-java junit4
# sources: common/Session.java
# modes: default
# length: long
# timeout: 400
cp -r "$HERE/../../apps/maven/project/." .
# Maven writes to its repository, so it gets one of links.
cp -rs /usr/share/maven-repo repository
home=/usr/share/maven
"$JAVA" -cp "$CP" Watcher "$JAVA" -cp "$home/boot/*" -Dclassworlds.conf="$home/bin/m2.conf" -Dmaven.home="$home" \
  -Duser.home="$PWD" -Dmaven.multiModuleProjectDirectory="$PWD" org.codehaus.plexus.classworlds.launcher.Launcher \
  --batch-mode --offline -Dmaven.repo.local=repository test
