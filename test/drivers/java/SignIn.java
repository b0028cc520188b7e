import com.datastax.oss.driver.api.core.AllNodesFailedException;
import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DefaultDriverOption;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import java.io.FileInputStream;
import java.net.InetSocketAddress;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Signs in over TLS with each password. Arguments: HOST PORT CERTIFICATE PASSWORD... */
public class SignIn {
  static SSLContext trusting(String certificate) throws Exception {
    var store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    try (var in = new FileInputStream(certificate)) {
      store.setCertificateEntry("server", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    var context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  public static void main(String[] args) throws Exception {
    for (var password : List.of(args).subList(3, args.length)) {
      var patient = DriverConfigLoader.programmaticBuilder()
          .withDuration(DefaultDriverOption.CONNECTION_INIT_QUERY_TIMEOUT, Duration.ofMinutes(1))
          .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofMinutes(1))
          .withInt(DefaultDriverOption.NETTY_IO_SHUTDOWN_QUIET_PERIOD, 0)
          .withInt(DefaultDriverOption.NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD, 0)
          .build();
      try (var session = CqlSession.builder().withConfigLoader(patient)
          .addContactPoint(new InetSocketAddress(args[0], Integer.parseInt(args[1]))).withLocalDatacenter("datacenter1")
          .withSslContext(trusting(args[2])).withAuthCredentials("root", password).build()) {
        System.out.println(session.execute("LIST USERS").one().getString("name"));
      } catch (AllNodesFailedException failure) {
        System.out.println(failure.getMessage().contains("are incorrect") ? "refused" : failure.getMessage());
      }
    }
  }
}
