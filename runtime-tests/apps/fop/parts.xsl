<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns="http://www.w3.org/1999/XSL/Format">
  <xsl:template match="parts">
    <root>
      <layout-master-set>
        <simple-page-master master-name="page" page-width="15cm" page-height="21cm" margin="1cm"><region-body/></simple-page-master>
      </layout-master-set>
      <page-sequence master-reference="page">
        <flow flow-name="xsl-region-body">
          <block>
            <instream-foreign-object>
              <svg xmlns="http://www.w3.org/2000/svg" width="300" height="110">
                <xsl:for-each select="part[position() &lt; 60]"><circle cx="{position() * 5}" cy="{@price}" r="4" fill="teal"/></xsl:for-each>
              </svg>
            </instream-foreign-object>
          </block>
          <table table-layout="fixed" width="100%">
            <table-body>
              <xsl:for-each select="part">
                <xsl:sort select="@price" data-type="number"/>
                <table-row>
                  <table-cell border="thin solid"><block text-align="justify"><xsl:value-of select="."/></block></table-cell>
                  <table-cell><block><xsl:value-of select="format-number(@price, '0.00')"/></block></table-cell>
                </table-row>
              </xsl:for-each>
            </table-body>
          </table>
        </flow>
      </page-sequence>
    </root>
  </xsl:template>
</xsl:stylesheet>
