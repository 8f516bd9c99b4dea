# Checkstyle audits the language cases of this suite against the two rule sets that it ships.
# packages: checkstyle
# cp: checkstyle.jar antlr4-runtime.jar commons-lang3.jar commons-beanutils.jar commons-collections3.jar guava.jar commons-logging.jar picocli.jar Saxon-HE.jar reflections.jar
# timeout: 240
cp "$HERE"/../../language/{Arithmetic,Exceptions,Lambdas,Reflection}.java .
for rules in sun google; do
  # Its exit status is the number of findings.
  "$JAVA" -cp "$CP" com.puppycrawl.tools.checkstyle.Main -c /${rules}_checks.xml -o findings ./*.java || echo "status $?"
  sed "s|$PWD||" findings | sha256sum
  wc -l < findings
done
