# The class-file versions that each release accepts, with and without its preview features.
# jdk: 8-
"$JAVA" -cp "$CP" Versions
[ -d "$JAVA_HOME/jre" ] || "$JAVA" --enable-preview -cp "$CP" Versions
