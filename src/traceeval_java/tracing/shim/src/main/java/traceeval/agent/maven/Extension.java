package traceeval.agent.maven;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import org.apache.maven.artifact.DependencyResolutionRequiredException;
import org.apache.maven.eventspy.AbstractEventSpy;
import org.apache.maven.execution.ExecutionEvent;
import org.apache.maven.plugin.AbstractMojoExecutionException;
import org.apache.maven.project.MavenProject;
import traceeval.agent.runner.Json;

/** Runs inside Maven, and writes a line for each module as recording/modules.py reads it. */
public final class Extension extends AbstractEventSpy {
  @Override
  public synchronized void onEvent(Object any)
      throws IOException, DependencyResolutionRequiredException {
    if (!(any instanceof ExecutionEvent)) {
      return;
    }
    ExecutionEvent event = (ExecutionEvent) any;
    MavenProject module = event.getProject();
    switch (event.getType()) {
      case SessionStarted:
        event.getSession().getProjects().forEach(Preparation::prepare);
        break;
      case ProjectSucceeded:
        write(describe(module));
        break;
      case ProjectFailed:
        write(failure(module, explain(event.getException())));
        break;
      case ProjectSkipped:
        write(failure(module, "It needs a module that does not build."));
        break;
      default:
        break;
    }
  }

  private static String describe(MavenProject module) throws DependencyResolutionRequiredException {
    // Maven narrows the dependencies to those that its latest plug-in asked for.
    module.setArtifactFilter(artifact -> true);
    Surefire surefire = new Surefire(module);
    List<String> classPath = new ArrayList<>(module.getTestClasspathElements());
    classPath.addAll(surefire.list("additionalClasspathElements"));
    List<String> includes = new ArrayList<>(surefire.list("includes"));
    includes.addAll(List.of("**/Test*", "**/*Test", "**/*Tests", "**/*TestCase"));
    return Json.object(
        "folder", module.getBasedir().toString(),
        "outputs",
            List.of(
                List.of(
                    module.getBuild().getOutputDirectory(), module.getCompileSourceRoots(), false),
                List.of(
                    module.getBuild().getTestOutputDirectory(),
                    module.getTestCompileSourceRoots(),
                    true)),
        "test_classes", List.of(module.getBuild().getTestOutputDirectory()),
        "class_path", classPath,
        "argument_line", surefire.text("argLine"),
        "properties", surefire.systemProperties(),
        "environment", surefire.map("environmentVariables"),
        "working_folder", surefire.text("workingDirectory"),
        "includes", includes,
        "excludes", surefire.list("excludes"),
        "tags", surefire.list("groups"),
        "excluded_tags", surefire.list("excludedGroups"));
  }

  /** A compiler that finds several errors lists them only in its long message. */
  private static String explain(Exception error) {
    String message = String.valueOf(error.getMessage());
    if (error.getCause() instanceof AbstractMojoExecutionException) {
      String detail = ((AbstractMojoExecutionException) error.getCause()).getLongMessage();
      if (detail != null && !message.contains(detail.strip())) {
        return message + "\n" + detail;
      }
    }
    return message;
  }

  private static String failure(MavenProject module, String cause) {
    return Json.object("folder", module.getBasedir().toString(), "failure", cause);
  }

  private static void write(String line) throws IOException {
    Path file = Path.of(System.getProperty("traceeval.modules"));
    Files.writeString(file, line, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }
}
