import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableEnvironment;

/**
 * java RunSql.java SCRIPT FOLDER [OPTION=VALUE]...
 *
 * Runs an exported script on a Flink in this process, and writes the changes of each query's view to a numbered folder.
 */
public class RunSql {
  public static void main(String[] arguments) throws Exception {
    var configuration = new Configuration();
    for (int index = 2; index < arguments.length; index++) {
      String[] option = arguments[index].split("=", 2);
      configuration.setString(option[0], option[1]);
    }
    var tables = TableEnvironment.create(configuration);
    for (String statement : Files.readString(Path.of(arguments[0])).split(";\n\n")) tables.executeSql(statement);
    var job = tables.createStatementSet();
    int count = 0;
    for (String view : tables.listTemporaryViews()) {
      if (view.startsWith("weir_")) continue;
      var folder = Files.createDirectories(Path.of(arguments[1], String.valueOf(count++)));
      Files.writeString(folder.resolve(".query"), view);
      var sink = TableDescriptor.forConnector("filesystem").option("path", folder.toString()).format("debezium-json");
      job.addInsert(sink.build(), tables.from("`" + view.replace("`", "``") + "`"));
    }
    job.execute().await();
  }
}
