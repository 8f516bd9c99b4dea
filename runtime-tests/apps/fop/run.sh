# Apache FOP transforms a catalogue with Xalan, and lays it out, with an SVG figure through Batik, as text and as PNG.
# packages: fop fonts-dejavu-core
# cp: fop.jar commons-io.jar serializer.jar xalan2.jar batik-all.jar commons-logging.jar xmlgraphics-commons.jar xml-apis-ext.jar fontbox2.jar
# timeout: 240
{ echo '<parts>'; for n in $(seq 400); do echo "<part price='$((n * 37 % 101))'>Part number $n of the catalogue</part>"; done; echo '</parts>'; } > parts.xml
for format in txt png; do
  "$JAVA" -Djava.awt.headless=true -Duser.home="$PWD" -cp "$CP" org.apache.fop.cli.Main -q -xml parts.xml -xsl "$HERE/parts.xsl" -$format parts.$format
done
sha256sum parts*.txt parts*.png
