"""The fixtures `kafka`, a broker, and `topic`, which makes topics in it. conftest.py makes them known."""

import itertools
import json
import shutil

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic
from support.command import PATIENCE, wait_until
from support.kafka_broker import KafkaBroker

_numbers = itertools.count()


def only(futures):
    (future,) = futures.values()
    return future.result(PATIENCE)


class Topic:
    """It has a consumer group of the same name."""

    def __init__(self, broker, partitions):
        self.broker = broker
        self.name = f"topic-{next(_numbers)}"
        self.url = f"kafka://{broker.address}/{self.name}"
        self.member = f"{self.url} --group {self.name}"
        self.once = f"{self.member} --stop-at-end"
        self._settings = {"bootstrap.servers": broker.address, "log_level": 0}
        self.admin = AdminClient(self._settings)
        only(self.admin.create_topics([NewTopic(self.name, partitions)]))
        self._await_partitions(partitions)
        self.producer = self.new_producer({"max.in.flight": 1})

    def _await_partitions(self, count):
        self.partitions = count
        wait_until(lambda: len(self.admin.list_topics(self.name, PATIENCE).topics[self.name].partitions) == count)

    def grow(self, count):
        only(self.admin.create_partitions([NewPartitions(self.name, count)]))
        self._await_partitions(count)
        self.producer = self.new_producer({"max.in.flight": 1})

    def restart_broker(self):
        """The admin client can abort if it is asked about a group while it still reconnects."""
        del self.admin
        self.broker.stop()
        self.broker.start()
        self.admin = AdminClient(self._settings)

    def new_producer(self, settings):
        return Producer({**self._settings, "message.max.bytes": 8 << 20, **settings})

    def send(self, values, partition=0, **details):
        """A dict goes as JSON, and None as a tombstone."""
        failures = []
        for value in values:
            self.producer.produce(
                self.name,
                json.dumps(value) if isinstance(value, dict) else value,
                partition=partition,
                on_delivery=lambda error, _: error and failures.append(error),
                **details,
            )
        assert self.producer.flush(PATIENCE) == 0
        assert not failures

    def committed(self):
        """The group's offset for each partition, or None."""
        wanted = [TopicPartition(self.name, partition) for partition in range(self.partitions)]
        try:
            found = only(self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(self.name, wanted)]))
        except KafkaException:
            return [None] * self.partitions
        offsets = {each.partition: each.offset for each in found.topic_partitions if each.offset >= 0}
        return [offsets.get(partition) for partition in range(self.partitions)]

    def set_offset(self, offset, partition=0):
        """As Kafka's tools do, with no metadata. Returns False while the group has members."""
        wanted = ConsumerGroupTopicPartitions(self.name, [TopicPartition(self.name, partition, offset)])
        try:
            return not only(self.admin.alter_consumer_group_offsets([wanted])).topic_partitions[0].error
        except KafkaException:
            return False

    def shares(self):
        """How many partitions each member has, once the group is stable."""
        try:
            group = only(self.admin.describe_consumer_groups([self.name]))
        except KafkaException:
            return []
        members = group.members if group.state.name == "STABLE" else []
        return sorted(len(member.assignment.topic_partitions) for member in members)

    def delete_before(self, offset, partition=0):
        only(self.admin.delete_records([TopicPartition(self.name, partition, offset)]))

    def delete_group(self):
        only(self.admin.delete_consumer_groups([self.name]))

    def group_tool(self, *words):
        """Runs kafka-consumer-groups.sh."""
        return self.broker.tool("consumer.group.ConsumerGroupCommand", *words)


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    broker = KafkaBroker(tmp_path_factory.mktemp("kafka"))
    try:
        broker.start()
        yield broker
    finally:
        broker.stop()
    shutil.rmtree(broker.folder)


@pytest.fixture
def topic(kafka):
    return lambda partitions=1: Topic(kafka, partitions)
