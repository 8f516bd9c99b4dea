# JGit commits, merges, packs, clones and blames in local repositories.
# packages: libjgit-java
# cp: org.eclipse.jgit.jar slf4j-api.jar slf4j-nop.jar javaewah.jar jsch.jar
# timeout: 240
"$JAVA" -Duser.home="$PWD" -cp "$CP" History
