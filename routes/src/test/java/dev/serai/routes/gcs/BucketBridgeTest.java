package dev.serai.routes.gcs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.CrashHarness;
import dev.serai.routes.testing.DeliveryCounts;
import java.io.FileNotFoundException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BucketBridgeTest {

    @TempDir
    Path directory;

    private FakeStorage storage;
    private BridgeFixture bridge;
    private int taken;

    @BeforeEach
    void open() throws Exception {
        storage = new FakeStorage(directory);
        bridge = new BridgeFixture(directory);
    }

    @AfterEach
    void close() {
        bridge.close();
        storage.close();
        assertThat(storage.methods).isSubsetOf("GET");
    }

    @Test
    void anUploadAnOverwriteAndADeletionAreFourEvents() throws Exception {
        bridge.start(storage.source(""));
        storage.upload("a", "one");
        expect("FINALIZE a#1");
        storage.upload("a", "two");
        expect("FINALIZE a#2 over 1", "DELETE a#1 by 2");
        storage.delete("a");
        PubsubMessage deletion = expect("DELETE a#2").get(0);

        assertThat(Notifications.payload(deletion).keySet()).contains("timeDeleted", "size");
        assertThat(storage.lastAuthorization).startsWith("Bearer ");
        assertThat(bridge.status().lag().time()).isNotNull();
    }

    @Test
    void carriesGooglesAttributesAndTheObjectsWholeMetadata() throws Exception {
        storage.upload("dir/a b.txt", "one");
        bridge.start(storage.source(""));
        expect("FINALIZE dir/a b.txt#1");
        JsonObject more = JsonParser.parseString("""
                {"selfLink": "https://example.invalid/self", "mediaLink": "https://example.invalid/media?a=1&b=2",
                 "contentType": "text/plain", "contentEncoding": "gzip", "contentDisposition": "inline",
                 "contentLanguage": "ja", "cacheControl": "no-cache", "storageClass": "NEARLINE", "etag": "CAE=",
                 "md5Hash": "+XxdKZQb+xsv2rCHSQargg==", "crc32c": "KpSy6Q==", "componentCount": 2,
                 "kmsKeyName": "key", "temporaryHold": true, "eventBasedHold": false, "metadata": {"所有者": "a"},
                 "customTime": "2020-01-01T00:00:00.120Z", "timeStorageClassUpdated": "2020-01-02T00:00:00.000Z",
                 "retentionExpirationTime": "2030-01-01T00:00:00.000Z",
                 "retention": {"mode": "Locked", "retainUntilTime": "2030-01-01T00:00:00.000Z"},
                 "customerEncryption": {"encryptionAlgorithm": "AES256", "keySha256": "AA=="}}
                """).getAsJsonObject();
        JsonObject resource =
                storage.update("dir/a b.txt", object -> more.asMap().forEach(object::add));

        PubsubMessage update = expect("METADATA_UPDATE dir/a b.txt#1").get(0);
        assertThat(Notifications.payload(update)).isEqualTo(resource);
        assertThat(update.getOrderingKey()).isEqualTo("dir/a b.txt");
        assertThat(update.getAttributesMap())
                .hasSize(8)
                .containsKey("serai.sourceId")
                .containsAllEntriesOf(Map.of(
                        "notificationConfig", "projects/_/buckets/uploads/notificationConfigs/test",
                        "payloadFormat", "JSON_API_V1",
                        "bucketId", "uploads",
                        "eventTime", "2020-03-01T00:02:00.000000Z"));
    }

    @Test
    void aVersionedBucketArchivesAndShowsWhatHappenedBetweenListings() throws Exception {
        storage.versioned = true;
        storage.upload("a", "noncurrent before the first run");
        storage.upload("a", "live");
        bridge.start(storage.source(""));
        expect("FINALIZE a#2");
        bridge.stop();
        storage.upload("a", "3");
        storage.delete("a");
        storage.upload("a", "4");
        bridge.start(storage.source(""));

        List<PubsubMessage> events = expect("FINALIZE a#3 over 2", "ARCHIVE a#2 by 3", "ARCHIVE a#3", "FINALIZE a#4");
        assertThat(events)
                .extracting(event -> Notifications.payload(event).has("timeDeleted"))
                .containsExactly(false, true, true, false);
        assertThat(events)
                .extracting(event -> event.getAttributesOrThrow("serai.sourceId"))
                .doesNotHaveDuplicates();
        storage.delete("a");
        expect("ARCHIVE a#4");
        storage.purge("a", 2);
        expect("DELETE a#2");
    }

    @Test
    void mergesNamesInTheOrderOfTheirBytes() throws Exception {
        // In UTF-16, the emoji sorts before the full-width letter.
        List.of("a", "a/b", "a-b", "Ｚ", "😀", "x".repeat(1_024)).forEach(name -> storage.upload(name, ""));
        bridge.start(storage.source(""));
        taken += bridge.take(6).size();
        storage.delete("Ｚ");

        expect("DELETE Ｚ#4");
    }

    @Test
    void aListingThatFailsHalfwayDeletesNothing() throws Exception {
        storage.pageSize = 1_200;
        IntStream.range(1_000, 3_500).forEach(number -> storage.upload("n" + number, ""));
        bridge.start(storage.source("startFrom: latest"));
        storage.awaitListing();
        bridge.stop();
        storage.delete("n1000");
        storage.failsLaterPages = true;
        bridge.start(storage.source(""));

        assertThat(bridge.awaitState(State.DOWN).problem()).contains("Access was revoked");
        assertThat(bridge.published()).isZero();
        storage.failsLaterPages = false;
        expect("DELETE n1000#1");
    }

    @Test
    void aBucketThatIsNotFoundIsAnOutageAndNotAnEmptyBucket() throws Exception {
        storage.upload("a", "");
        bridge.start(storage.source(""));
        expect("FINALIZE a#1");
        storage.lacksBucket = true;
        assertThat(bridge.awaitState(State.DOWN).problem()).contains("No such bucket");
        storage.lacksBucket = false;

        expect();
    }

    @Test
    void aListingOutOfOrderDeletesNothing() throws Exception {
        List.of("a", "b").forEach(name -> storage.upload(name, ""));
        bridge.start(storage.source("startFrom: latest"));
        storage.awaitListing();
        storage.reversesPages = true;
        assertThat(bridge.awaitState(State.DOWN).problem()).contains("out of order");
        storage.reversesPages = false;

        expect();
    }

    @Test
    void anotherPrefixOrBucketDeletesAndRepeatsNothing() throws Exception {
        storage.upload("in/a", "");
        storage.upload("out/b", "");
        bridge.start(storage.source("prefix: in/"));
        expect("FINALIZE in/a#1");
        bridge.start(storage.source("prefix: out/"));
        expect("FINALIZE out/b#2");
        String other = storage.source("CONFIRM").replace("bucket: uploads", "bucket: other");
        String confirmation = catchThrowable(() -> bridge.start(other.replace("CONFIRM", "")))
                .getMessage()
                .replaceFirst("(?s).*(confirmChange: '.*/other/').*", "$1");
        bridge.start(other.replace("CONFIRM", confirmation));
        expect();
        bridge.start(storage.source(""));
        expect();
    }

    @Test
    void startsFromATimeAndReportsOnlyTheChosenEventTypes() throws Exception {
        storage.upload("old", "");
        storage.upload("new", "");
        bridge.start(storage.source("startFrom: '2020-03-01T00:02:00Z', eventTypes: [OBJECT_FINALIZE]"));
        expect("FINALIZE new#2");
        storage.upload("old", "again");

        expect("FINALIZE old#3 over 1");
    }

    @Test
    void fetchesTheGenerationThatWasReportedAndNothingOutsideThePrefix() throws Exception {
        storage.upload("in/${body} a", "one");
        storage.upload("in/${body} a", "two");
        storage.upload("private", "three");
        bridge.beforeStart(camel -> Notifications.addFetchRoute(camel, "test"));
        bridge.start(storage.source("prefix: in/"));

        assertThat(Notifications.fetch(bridge, "in/${body} a", 2)).isEqualTo("two");
        assertThatThrownBy(() -> Notifications.fetch(bridge, "in/${body} a", 1))
                .hasCauseInstanceOf(FileNotFoundException.class);
        assertThatThrownBy(() -> Notifications.fetch(bridge, "private", 3))
                .cause()
                .hasMessageContaining("prefix");
    }

    @Test
    void aRouteThatFetchesFromNoBridgeStopsTheStart() {
        bridge.beforeStart(camel -> Notifications.addFetchRoute(camel, "tset"));

        assertThatThrownBy(() -> bridge.start(storage.source("")))
                .hasStackTraceContaining("no bridge from gcs named 'tset'");
    }

    @Test
    void anEmulatorIsSentNoCredentials() throws Exception {
        bridge.start("gcs: {bucket: uploads, endpoint: '" + storage.url() + "/'}");
        bridge.awaitState(State.RUNNING);

        assertThat(storage.listings).hasValue(1);
        assertThat(storage.lastAuthorization).isNull();
    }

    @Test
    void reportsEachChangeOnceAcrossKills() throws Exception {
        int objects = 4_000;
        storage.pageSize = 1_000;
        CrashHarness harness = new CrashHarness(directory, storage.source(""));
        // Each run dies with more to write. An object that is deleted before any run has seen it has no events, so the
        // first run must get as far as those that are deleted below.
        for (int from = 0; from < objects; from += 2_000) {
            IntStream.range(from, from + 2_000).forEach(number -> storage.upload("n" + (10_000 + number), ""));
            harness.killAfter(500);
        }
        IntStream.range(0, 500).forEach(number -> storage.delete("n" + (10_000 + number)));
        harness.killAfter(1);

        assertThat(harness.finish(
                        objects + 500,
                        message -> Integer.parseInt(message.getAttributesOrThrow("objectGeneration"))
                                - 1
                                + (Notifications.event(message).startsWith("DELETE") ? objects : 0)))
                .isEqualTo(DeliveryCounts.EXACT);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            bucket: uploads    | bucket: 'gs://uploads'         | without gs://
            bucket: uploads    | prefix: in/                    | needs a 'bucket', or a 'folder'
            bucket: uploads    | folder: uploads                | A folder needs no connection
            serviceAccountKey: | deleteAfterRead: true, other:  | Unknown key 'deleteAfterRead'
            http://            | tcp://                         | 'endpoint' must be a URL
            10ms               | 0                              | longer than zero
            pollInterval: 10ms | eventTypes: [OBJECT_CREATE]    | must be OBJECT_FINALIZE or
            pollInterval: 10ms | settleTime: 1s                 | 'settleTime' is for a folder
            """)
    void refusesAMistakeByName(String text, String mistake, String message) {
        assertThatThrownBy(() -> bridge.start(storage.source("").replace(text, mistake)))
                .hasStackTraceContaining(message);
    }

    /** Takes these events, and checks that a further listing adds no others. */
    private List<PubsubMessage> expect(String... events) throws InterruptedException {
        List<PubsubMessage> messages = bridge.take(events.length);
        assertThat(messages).extracting(Notifications::detail).containsExactly(events);
        taken += events.length;
        storage.awaitListing();
        assertThat(bridge.published()).isEqualTo(taken);
        return messages;
    }
}
