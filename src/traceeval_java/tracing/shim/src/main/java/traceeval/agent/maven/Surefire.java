package traceeval.agent.maven;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.PluginExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.util.xml.Xpp3Dom;

/** Reads how a module sets up Surefire, with the properties that its build has set by now. */
final class Surefire {
  private static final Pattern PROPERTY = Pattern.compile("[$@]\\{([^}]*)}");

  private final MavenProject module;
  private Xpp3Dom configuration = new Xpp3Dom("configuration");

  Surefire(MavenProject module) {
    this.module = module;
    Plugin plugin = module.getPlugin("org.apache.maven.plugins:maven-surefire-plugin");
    if (plugin != null) {
      PluginExecution usual = plugin.getExecutionsAsMap().get("default-test");
      Object found =
          usual == null || usual.getConfiguration() == null
              ? plugin.getConfiguration()
              : usual.getConfiguration();
      configuration = found == null ? configuration : (Xpp3Dom) found;
    }
  }

  String text(String name) {
    Xpp3Dom setting = configuration.getChild(name);
    return filled(setting == null ? module.getProperties().getProperty(name) : setting.getValue());
  }

  /** A list's items, which may also stand in one element with commas. */
  List<String> list(String name) {
    List<String> items = new ArrayList<>(List.of(text(name).split(",")));
    for (Xpp3Dom child : children(name)) {
      items.addAll(List.of(filled(child.getValue()).split(",")));
    }
    items.replaceAll(String::trim);
    items.removeIf(String::isEmpty);
    return items;
  }

  Map<String, String> map(String name) {
    Map<String, String> entries = new LinkedHashMap<>();
    for (Xpp3Dom child : children(name)) {
      if (child.getChild("name") != null && child.getChild("value") != null) {
        entries.put(child.getChild("name").getValue(), filled(child.getChild("value").getValue()));
      } else {
        entries.put(child.getName(), filled(child.getValue()));
      }
    }
    return entries;
  }

  Map<String, String> systemProperties() {
    Map<String, String> properties = map("systemProperties");
    properties.putAll(map("systemPropertyVariables"));
    properties.put("basedir", module.getBasedir().toString());
    return properties;
  }

  private Xpp3Dom[] children(String name) {
    Xpp3Dom setting = configuration.getChild(name);
    return setting == null ? new Xpp3Dom[0] : setting.getChildren();
  }

  /** A property that nothing set, such as that of a plug-in which was left out, is empty. */
  private String filled(String text) {
    return PROPERTY
        .matcher(text == null ? "" : text)
        .replaceAll(found -> Matcher.quoteReplacement(valueOf(found.group(1))));
  }

  private String valueOf(String property) {
    String name = property.equals("settings.localRepository") ? "maven.repo.local" : property;
    return module.getProperties().getProperty(name, System.getProperty(name, ""));
  }
}
