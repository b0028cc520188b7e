import static org.apache.spark.sql.functions.avg;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Prints the count and mean wheel size per brand. Each argument is HOST:PORT/KEYSPACE/TABLE. */
public class Brands {
    public static void main(String[] targets) {
        SparkSession spark = SparkSession.builder().master("local[2]")
            .config("spark.ui.enabled", "false")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", "1")
            .config("spark.log.level", "ERROR")
            .getOrCreate();
        for (String target : targets) {
            String[] part = target.split("[:/]");
            Dataset<Row> rows = spark.read().format("org.apache.spark.sql.cassandra")
                .option("spark.cassandra.connection.host", part[0])
                .option("spark.cassandra.connection.port", part[1])
                .option("spark.cassandra.connection.timeoutMS", "60000")
                .option("keyspace", part[2]).option("table", part[3]).load();
            rows = rows.where(col("partita_live").isNotNull()); // a deleted row leaves a marker
            for (Row r : rows.groupBy("brand").agg(count("*"), avg("wheel_size")).collectAsList()) {
                System.out.println(target + "," + r.mkString(","));
            }
        }
        spark.stop();
        System.exit(0); // the connector keeps its connections for a while
    }
}
