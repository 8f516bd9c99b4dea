import org.antlr.v4.runtime.*;
import org.antlr.v4.tool.Grammar;

public class Interpret {
    public static void main(String[] args) {
        Grammar grammar = Grammar.load("Sums.g4");
        String text = "if a - 1 { x = f(1, -y * (2 + z)) / 3; } else if b y = g(); else y = 4 - 5 - 6;\n".repeat(1500);
        var parser = grammar.createParserInterpreter(new CommonTokenStream(grammar.createLexerInterpreter(CharStreams.fromString(text))));
        System.out.println(parser.parse(0).toStringTree(parser).hashCode() + " " + parser.getNumberOfSyntaxErrors());
    }
}
