import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.storm.StormSubmitter;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.topology.*;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.tuple.*;

public class EveryLine {
    static class Files extends ShellSpout implements IRichSpout {
        Files(String logs, String state) {
            super("tailrace", "spout", logs, "--follow", "--state", state);
            changeChildCWD(false);
        }

        public void declareOutputFields(OutputFieldsDeclarer streams) {
            streams.declare(new Fields("log", "path", "last_modified"));
        }

        public Map<String, Object> getComponentConfiguration() { return null; }
    }

    static class Flaky extends BaseBasicBolt {
        public void execute(Tuple tuple, BasicOutputCollector collector) {
            if (ThreadLocalRandom.current().nextInt(10) == 0)
                throw new FailedException();
            System.out.println(tuple.getLong(2) + " " + tuple.getString(1) + ": " + tuple.getString(0));
        }

        public void declareOutputFields(OutputFieldsDeclarer streams) {}
    }

    static StormTopology topology(String logs, String state) {
        TopologyBuilder builder = new TopologyBuilder();
        builder.setSpout("files", new Files(logs, state), 3).setMaxSpoutPending(1000);
        builder.setBolt("flaky", new Flaky(), 2).shuffleGrouping("files");
        return builder.createTopology();
    }

    public static void main(String[] args) throws Exception {
        StormSubmitter.submitTopology("every-line", Map.of(), topology(args[0], args[1]));
    }
}
