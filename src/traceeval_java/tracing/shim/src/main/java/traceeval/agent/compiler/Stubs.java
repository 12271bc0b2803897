package traceeval.agent.compiler;

import com.sun.source.tree.MethodTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.ThrowTree;
import java.util.List;
import java.util.regex.Pattern;

/** Knows the methods whose body was left out of a program, which are no nodes. As in stubs.py. */
final class Stubs {
  private static final Pattern ENDING =
      Pattern.compile("throw new (java\\.lang\\.)?Error\\(\"left out\"\\);");
  private static final Pattern DELEGATION = Pattern.compile("(this|super)\\([^{]*");

  private Stubs() {}

  /** The method has a body, and is as it was parsed. */
  static boolean isStub(MethodTree method) {
    List<? extends StatementTree> body = method.getBody().getStatements();
    return (body.size() == 1 || body.size() == 2)
        && body.get(body.size() - 1) instanceof ThrowTree last
        && ENDING.matcher(last.toString()).matches()
        && (body.size() == 1 || isPlainDelegation(body.get(0).toString()));
  }

  private static boolean isPlainDelegation(String statement) {
    return DELEGATION.matcher(statement).matches() && !statement.contains("->");
  }
}
