import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.cql.*;
import com.datastax.oss.driver.api.core.metadata.schema.*;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.*;
import java.util.stream.*;

/** Takes the Java driver on the tour that tour_test.go describes. Arguments: HOST PORT. */
public class Tour {
  public static void main(String[] args) {
    // The driver would otherwise hold each reply to DDL for a second.
    var config = DriverConfigLoader.programmaticBuilder()
        .withDuration(DefaultDriverOption.METADATA_SCHEMA_WINDOW, Duration.ofMillis(1))
        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(30))
        .withInt(DefaultDriverOption.NETTY_IO_SHUTDOWN_QUIET_PERIOD, 0)
        .withInt(DefaultDriverOption.NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD, 0)
        .build();
    try (CqlSession session = CqlSession.builder().withConfigLoader(config).withLocalDatacenter("datacenter1")
        .addContactPoint(new InetSocketAddress(args[0], Integer.parseInt(args[1]))).build()) {
      session.execute("CREATE KEYSPACE tour WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}");
      session.execute("CREATE TYPE tour.place (city text, floor int)");
      session.execute("CREATE TABLE tour.notes (owner text, n int, tags set<text>, at frozen<place>,"
          + " PRIMARY KEY (owner, n)) WITH CLUSTERING ORDER BY (n DESC)");
      write(session);
      read(session);
    }
  }

  static void write(CqlSession session) {
    PreparedStatement insert = session.prepare("INSERT INTO tour.notes (owner, n, tags, at) VALUES (?, ?, ?, ?)");
    UserDefinedType place = session.getMetadata().getKeyspace("tour").get().getUserDefinedType("place").get();
    BatchStatementBuilder batch = BatchStatement.builder(BatchType.LOGGED);
    for (int n = 0; n < 25; n++) {
      BoundStatement bound = insert.bind("user1", n, Set.of("b", "a"), place.newValue("Zürich", n));
      if (n < 20) session.execute(bound);
      else batch.addStatement(bound);
    }
    session.execute(batch.build());
    System.out.println("applied: "
        + session.execute("INSERT INTO tour.notes (owner, n) VALUES ('user1', 0) IF NOT EXISTS").wasApplied());
  }

  static void read(CqlSession session) {
    PreparedStatement select = session.prepare("SELECT * FROM tour.notes WHERE owner = ?");
    ResultSet result = session.execute(select.bind("user1").setPageSize(10));
    List<Row> rows = result.all();
    System.out.println("rows: " + rows.size() + " in " + result.getExecutionInfos().size() + " pages");
    Row first = rows.get(0);
    System.out.println("first: " + first.getInt("n") + " " + String.join(",", first.getSet("tags", String.class))
        + " " + first.getUdtValue("at").getString("city"));

    session.execute("ALTER TABLE tour.notes ADD body text");
    System.out.println("columns after ALTER: " + session.execute(select.bind("user1")).getColumnDefinitions().size());
    TableMetadata table = session.getMetadata().getKeyspace("tour").get().getTable("notes").get();
    System.out.println("key: " + table.getPrimaryKey().stream().map(c -> c.getName().asInternal())
        .collect(Collectors.joining(",")) + " " + table.getClusteringColumns().values().iterator().next());
    System.out.println("columns: " + table.getColumns().keySet().stream().map(c -> c.asInternal()).sorted()
        .collect(Collectors.joining(",")));

    ResultSet traced = session.execute(select.bind("user1").setTracing(true));
    System.out.println("traced: " + !traced.getExecutionInfo().getQueryTrace().getEvents().isEmpty());
    try {
      session.execute("SELECT * FROM tour.notes WHERE n = 1");
    } catch (InvalidQueryException e) {
      System.out.println("asks for filtering: " + e.getMessage().contains("ALLOW FILTERING"));
    }
  }
}
