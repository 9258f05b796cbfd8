import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/**
 * Keeps javac warm. Each line of input holds a source path and files, separated by tabs. Each line of output is
 * "ok" or the first error.
 */
void main(String[] arguments) throws IOException {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    for (String line; (line = IO.readln()) != null; ) {
        var fields = List.of(line.split("\t"));
        var options = List.of(
                "-classpath", arguments[0], "-d", arguments[1], "-sourcepath", fields.getFirst(),
                "-Xprefer:source", "-implicit:none", "-proc:none", "-nowarn");
        var found = new DiagnosticCollector<JavaFileObject>();
        var sources = files.getJavaFileObjectsFromStrings(fields.subList(1, fields.size()));
        compiler.getTask(null, files, found, options, null, sources).call();
        files.flush();
        IO.println(found.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == javax.tools.Diagnostic.Kind.ERROR)
                .map(error -> error.getMessage(Locale.ROOT).replace('\n', ' '))
                .findFirst()
                .orElse("ok"));
    }
}
