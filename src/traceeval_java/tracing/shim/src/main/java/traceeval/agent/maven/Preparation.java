package traceeval.agent.maven;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.maven.artifact.versioning.ComparableVersion;
import org.apache.maven.model.Build;
import org.apache.maven.model.Dependency;
import org.apache.maven.model.Exclusion;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.Resource;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** Reduces a module's build to what its tests need, on the JDK that Maven runs on. */
final class Preparation {
  /** Plug-ins that check, format or publish, or that need a git history or another JDK. */
  private static final Pattern NEEDLESS =
      Pattern.compile(
          "checkstyle|pmd|spotbugs|findbugs|enforcer|apache-rat|licen[cs]e|spotless|format|^fmt-"
              + "|impsort|sortpom|tidy|prettier|editorconfig|whitespace|sniffer|forbiddenapis"
              + "|modernizer|japicmp|revapi|clirr|cobertura|clover|coveralls|sonar|pitest|rewrite"
              + "|dependency-check|duplicate-finder|cyclonedx|spdx|javadoc|maven-source|gpg|site"
              + "|git-commit-id|buildnumber|git-?hook|git-build-hook|toolchains|remote-resources"
              + "|frontend|docker|native-maven|asciidoctor|flatten|artifact-plugin");

  /** The plug-ins, and the dependencies as group:artifact, that stopped an earlier attempt. */
  private static final List<String> FAILED =
      List.of(System.getProperty("traceeval.without", "").split(","));

  /** The releases, as group:artifact:version, of packages that the JDK no longer has. */
  private static final List<String> STAND_INS =
      List.of(System.getProperty("traceeval.with", "").split(","));

  /** Older ones cannot start on Java 17. */
  private static final String OLDEST_JACOCO = "0.8.7";

  private static final String OLDEST_LOMBOK = "1.18.22";
  private static final String LOMBOK = "1.18.42";
  private static final int JAVA = Runtime.version().feature();

  private Preparation() {}

  static void prepare(MavenProject module) {
    Build build = module.getBuild();
    if (Boolean.getBoolean("traceeval.published")) {
      useSourcesJars(module);
    }
    build.getPlugins().removeIf(Preparation::isNeedless);
    build.flushPluginMap();
    for (Plugin plugin : build.getPlugins()) {
      if (plugin.getArtifactId().equals("maven-compiler-plugin")) {
        configureCompiler((Xpp3Dom) plugin.getConfiguration());
        plugin
            .getExecutions()
            .forEach(each -> configureCompiler((Xpp3Dom) each.getConfiguration()));
      } else if (plugin.getArtifactId().equals("jacoco-maven-plugin")) {
        plugin.getExecutions().forEach(each -> each.getGoals().retainAll(List.of("prepare-agent")));
      }
    }
    for (String name : List.of("source", "target", "release", "testSource", "testTarget")) {
      String level = module.getProperties().getProperty("maven.compiler." + name);
      // The defaults of older compiler plug-ins are levels that javac has dropped.
      if (level != null || name.equals("source") || name.equals("target")) {
        module
            .getProperties()
            .setProperty("maven.compiler." + name, supported(level == null ? "5" : level));
      }
    }
    STAND_INS.forEach(each -> addDependency(module, each.split(":")));
    module
        .getDependencies()
        .removeIf(each -> FAILED.contains(each.getGroupId() + ":" + each.getArtifactId()));
    for (Dependency dependency : module.getDependencies()) {
      excludeFailed(dependency);
      if (dependency.getArtifactId().equals("lombok")) {
        dependency.setVersion(workingLombok(dependency.getVersion()));
      }
    }
  }

  private static void addDependency(MavenProject module, String[] release) {
    if (release.length == 3
        && module.getDependencies().stream().noneMatch(d -> d.getArtifactId().equals(release[1]))) {
      Dependency dependency = new Dependency();
      dependency.setGroupId(release[0]);
      dependency.setArtifactId(release[1]);
      dependency.setVersion(release[2]);
      dependency.setScope("compile");
      module.getDependencies().add(dependency);
    }
  }

  private static void excludeFailed(Dependency dependency) {
    for (String name : FAILED) {
      String[] parts = name.split(":");
      if (parts.length == 2) {
        Exclusion exclusion = new Exclusion();
        exclusion.setGroupId(parts[0]);
        exclusion.setArtifactId(parts[1]);
        dependency.addExclusion(exclusion);
      }
    }
  }

  private static boolean isNeedless(Plugin plugin) {
    if (plugin.getArtifactId().equals("jacoco-maven-plugin")) {
      return plugin.getVersion() != null && isBefore(plugin.getVersion(), OLDEST_JACOCO);
    }
    return NEEDLESS.matcher(plugin.getArtifactId()).find()
        || FAILED.contains(plugin.getArtifactId());
  }

  /** A sources jar holds the resources and the generated sources too, so nothing else need run. */
  private static void useSourcesJars(MavenProject module) {
    Build build = module.getBuild();
    build
        .getPlugins()
        .removeIf(
            plugin ->
                !plugin.getArtifactId().matches("maven-(compiler|resources|surefire)-plugin"));
    useFolder(
        new File(module.getBasedir(), "src/main/java"),
        module.getCompileSourceRoots(),
        build.getResources());
    useFolder(
        new File(module.getBasedir(), "src/test/java"),
        module.getTestCompileSourceRoots(),
        build.getTestResources());
  }

  private static void useFolder(File folder, List<String> roots, List<Resource> resources) {
    roots.clear();
    roots.add(folder.toString());
    Resource resource = new Resource();
    resource.setDirectory(folder.toString());
    resource.setExcludes(new ArrayList<>(List.of("**/*.java")));
    resources.clear();
    resources.add(resource);
  }

  /** Nodes are found by their lines, and a warning is no reason to stop. */
  private static void configureCompiler(Xpp3Dom settings) {
    for (int i = settings == null ? -1 : settings.getChildCount() - 1; i >= 0; i--) {
      Xpp3Dom setting = settings.getChild(i);
      String name = setting.getName();
      String value = String.valueOf(setting.getValue());
      if (name.matches("skip|debug|debuglevel|failOnWarning|Werror|jdkToolchain|executable")
          || value.matches("-Werror|-g:none")) {
        settings.removeChild(i);
      } else if (name.matches("source|target|release|test(Source|Target|Release)")) {
        setting.setValue(supported(value));
      } else if (name.equals("artifactId")
          && value.equals("lombok")
          && settings.getChild("version") != null) {
        settings
            .getChild("version")
            .setValue(workingLombok(settings.getChild("version").getValue()));
      } else {
        configureCompiler(setting);
      }
    }
  }

  private static String supported(String level) {
    return level.matches(JAVA < 20 ? "(1\\.)?[1-6]" : "(1\\.)?[1-7]") ? "8" : level;
  }

  private static String workingLombok(String version) {
    return JAVA > 15 && version != null && isBefore(version, JAVA > 17 ? LOMBOK : OLDEST_LOMBOK)
        ? LOMBOK
        : version;
  }

  private static boolean isBefore(String version, String other) {
    return new ComparableVersion(version).compareTo(new ComparableVersion(other)) < 0;
  }
}
