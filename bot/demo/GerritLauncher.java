import com.google.gerrit.pgm.Daemon;
import com.google.gerrit.pgm.Init;
import com.google.gerrit.pgm.Reindex;

/** Runs one of Gerrit's programs: its jars have no launcher of their own. */
void main(String[] args) throws Exception {
  // Standard input closes when the parent dies, however it dies.
  Thread.ofPlatform().daemon().start(() -> {
    try {
      new FileInputStream(FileDescriptor.in).readAllBytes();
    } catch (IOException closed) {
      // The same end.
    }
    System.exit(0);
  });
  var program = switch (args[0]) {
    case "init" -> new Init();
    case "reindex" -> new Reindex();
    default -> new Daemon();
  };
  System.exit(program.main(Arrays.copyOfRange(args, 1, args.length)));
}
