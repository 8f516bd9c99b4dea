# Maven filters resources, compiles, tests and packages a project, offline from Debian's repository and in one VM.
# packages: maven libmaven-compiler-plugin-java libmaven-resources-plugin-java libmaven-jar-plugin-java libsurefire-java junit4
# timeout: 240
cp -r "$HERE/project/." .
# Maven writes to its repository, so it gets one of links.
cp -rs /usr/share/maven-repo repository
home=/usr/share/maven
"$JAVA" -cp "$home/boot/*" -Dclassworlds.conf="$home/bin/m2.conf" -Dmaven.home="$home" -Duser.home="$PWD" \
  -Dmaven.multiModuleProjectDirectory="$PWD" org.codehaus.plexus.classworlds.launcher.Launcher \
  --batch-mode --offline -Dmaven.repo.local=repository package |
  sed -E "/Total time|Finished at/d; s/, Time elapsed.*//; s|$PWD/||g"
sha256sum target/demo-1.0.jar
"$JAVA" -cp target/demo-1.0.jar demo.Greeter
