import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.generated.KillOptions;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;

/** Runs the example in a LocalCluster, as the words on standard input say. */
public class StormOnLoopback {
    public static void main(String[] args) throws Exception {
        // The LocalCluster's own ZooKeeper would listen on every address.
        ServerCnxnFactory keeper =
            ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
        keeper.startup(new ZooKeeperServer(new File("zookeeper"), new File("zookeeper"), 2000));
        LocalCluster cluster = new LocalCluster.Builder()
            .withSupervisors(1)
            .withDaemonConf(Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"))
            .withDaemonConf(Config.STORM_ZOOKEEPER_PORT, keeper.getLocalPort())
            .withDaemonConf(Config.STORM_LOCAL_HOSTNAME, "localhost")
            .withDaemonConf(Config.TOPOLOGY_MESSAGE_TIMEOUT_SECS, 300)
            .build();
        KillOptions atOnce = new KillOptions();
        atOnce.set_wait_secs(0);

        String name = "";
        for (Scanner words = new Scanner(System.in); words.hasNext();) {
            switch (words.next()) {
                case "submit" -> cluster.submitTopology(name += "t", Map.of(), EveryLine.topology(args[0], args[1]));
                case "deactivate" -> cluster.deactivate(name);
                case "activate" -> cluster.activate(name);
                default -> cluster.killTopologyWithOpts(name, atOnce);
            }
        }
        Runtime.getRuntime().halt(0);
    }
}
