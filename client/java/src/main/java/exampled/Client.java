package exampled;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import exampled.tf.ExampleParserConfiguration;
import exampled.wire.Append;
import exampled.wire.AppendCounts;
import exampled.wire.Appended;
import exampled.wire.CardinalityOptions;
import exampled.wire.CollectionInfo;
import exampled.wire.Count;
import exampled.wire.CursorInfo;
import exampled.wire.DeleteCollection;
import exampled.wire.DeleteCursor;
import exampled.wire.Erase;
import exampled.wire.Get;
import exampled.wire.GetSchema;
import exampled.wire.InferSchema;
import exampled.wire.ListCollections;
import exampled.wire.ListCursors;
import exampled.wire.Pin;
import exampled.wire.RecordBatch;
import exampled.wire.Reply;
import exampled.wire.Request;
import exampled.wire.SetPriorities;
import exampled.wire.SetSchema;
import java.io.Closeable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A connection to the daemon, and the maker of readers, writers and event logs. Those have their
 * own connections, and may outlive it. Threads may share a client, and their calls take turns.
 *
 * <p>A failure is an {@link ExampledException}. Calls are retried if the daemon restarts. The
 * exceptions are {@link #delete}, {@link #deleteCursor} and erasure without tokens, which are not
 * idempotent, and throw Unavailable if the answer was lost. A call whose thread is interrupted
 * throws Cancelled and leaves the thread's interrupt status set. It may still take effect.
 */
public final class Client implements Closeable {
  /** What a count gives for a read that has no end, as in tf.data. */
  public static final long INFINITE_CARDINALITY = -1;

  /** What a count gives if its level does not allow enough work to tell, as in tf.data. */
  public static final long UNKNOWN_CARDINALITY = -2;

  // This many tokens fit in one request even if each has the largest size.
  private static final int TOKENS_AT_ONCE = 512;

  private final Endpoint endpoint;
  private final Channel channel;
  private final ReentrantLock turn = new ReentrantLock(true);
  // Each collection's appends are numbered under an anonymous source, so that resending is safe.
  private final Map<String, SourceState> sources = new HashMap<>();

  /** Connects to the default socket. Throws Unavailable at once if no daemon is listening. */
  public Client() {
    this(new ClientOptions());
  }

  /** Connects to this socket. Throws Unavailable at once if no daemon is listening. */
  public Client(Path socket) {
    this(new ClientOptions().socket(socket));
  }

  /** Connects with these options. Throws Unavailable at once if no daemon is listening. */
  public Client(ClientOptions options) {
    endpoint = options.endpoint();
    channel = new Channel(endpoint);
    channel.connect();
  }

  /** Stores up to 4 MiB of records, all or none, and waits for the disk. */
  public AppendCounts append(String collection, List<TrainingExampleRecord> records) {
    return inTurn(() -> store(appendOf(collection, records)));
  }

  /**
   * Corrects up to 1,024 records, all or none. Each replaces the stored one that its token names,
   * and comes last in the collection, so cursors see it as new.
   */
  public AppendCounts replace(String collection, List<TrainingExampleRecord> records) {
    return inTurn(() -> store(appendOf(collection, records).setReplace(true)));
  }

  /** Starts a writer, which stores any number of records in pipelined batches. */
  public RecordWriter writer(String collection) {
    return writer(collection, new WriterOptions());
  }

  /** Starts a writer with these options. */
  public RecordWriter writer(String collection, WriterOptions options) {
    return new RecordWriter(endpoint, collection, options);
  }

  /** Starts reading the selected records. */
  public RecordReader read(String collection, Selection selection) {
    return read(collection, selection, new ReadOptions());
  }

  /** Starts reading the selected records, with these options. */
  public RecordReader read(String collection, Selection selection, ReadOptions options) {
    return new RecordReader(new ReadStream(endpoint, options.recordRequest(collection, selection)));
  }

  /** Starts reading the selected records as batches of tensors, which the daemon parses. */
  public TensorReader readTensors(String collection, Selection selection, ReadOptions options) {
    return new TensorReader(new ReadStream(endpoint, options.tensorRequest(collection, selection)));
  }

  /**
   * Returns the record of each token, which may be its producer's or one from a read.
   *
   * @throws ExampledException.NotFound if any of the records is gone or unknown
   */
  public List<TrainingExampleRecord> get(String collection, List<byte[]> tokens) {
    return fetch(Get.newBuilder().setCollection(collection), tokens);
  }

  /**
   * Works like {@link #get}, but leaves out the records that are gone or unknown.
   */
  public List<TrainingExampleRecord> getExisting(String collection, List<byte[]> tokens) {
    return fetch(Get.newBuilder().setCollection(collection).setSkipMissing(true), tokens);
  }

  /**
   * Draws records at random, with replacement, from those that are stored now. A record's chance is
   * in proportion to its priority raised to the exponent, so with 0 all have the same.
   */
  public List<Sample> sample(String collection, int draws, double priorityExponent) {
    List<Sample> samples = new ArrayList<>();
    do {
      exampled.wire.Sample.Builder rest =
          exampled.wire.Sample.newBuilder()
              .setCollection(collection)
              .setRecords(draws - samples.size())
              .setPriorityExponent(priorityExponent);
      RecordBatch batch = call(Request.newBuilder().setSample(rest)).getBatch();
      for (int i = 0; i < batch.getRecordsCount(); i++) {
        double probability = batch.getDraws().getProbabilities(i);
        long population = batch.getDraws().getPopulation();
        samples.add(new Sample(RecordReader.recordAt(batch, i), probability, population));
      }
    } while (samples.size() < draws);
    return samples;
  }

  /** Sets up to 16,384 records' priorities, and returns how many of the records are gone. */
  public long setPriorities(String collection, List<byte[]> tokens, float... priorities) {
    SetPriorities.Builder set =
        SetPriorities.newBuilder().setCollection(collection).addAllTokens(copies(tokens));
    for (float priority : priorities) {
      set.addPriorities(priority);
    }
    return call(Request.newBuilder().setSetPriorities(set)).getPrioritiesSet().getSkipped();
  }

  /** Returns a token that fixes the selection's range. Shards that start after it share it. */
  public byte[] pin(String collection, Selection selection) {
    Pin.Builder pin = Pin.newBuilder().setCollection(collection).setSelection(selection.message());
    return call(Request.newBuilder().setPin(pin)).getPinned().getToken().toByteArray();
  }

  /**
   * Returns exactly how many records a read would deliver, or {@link #INFINITE_CARDINALITY}.
   */
  public long count(String collection, Selection selection) {
    return cardinality(Count.newBuilder().setScan(true), collection, selection);
  }

  /**
   * Counts with no more work than the level allows, and may give {@link #UNKNOWN_CARDINALITY}.
   */
  public long count(String collection, Selection selection, CardinalityOptions level) {
    return cardinality(Count.newBuilder().setOptions(level), collection, selection);
  }

  /** Moves a cursor to the tokens of one or several shards, with a state unless that is null. */
  public void commit(String collection, String cursor, List<byte[]> tokens, byte[] state) {
    inTurn(() -> Commits.commit(channel, collection, cursor, copies(tokens), state));
  }

  /** Lists the caller's cursors, or everyone's if the caller may manage the collection. */
  public List<CursorInfo> cursors(String collection) {
    ListCursors.Builder list = ListCursors.newBuilder().setCollection(collection);
    return call(Request.newBuilder().setListCursors(list)).getCursors().getCursorsList();
  }

  /** Deletes the caller's cursor of this name, with its state. */
  public void deleteCursor(String collection, String cursor) {
    DeleteCursor.Builder delete =
        DeleteCursor.newBuilder().setCollection(collection).setCursor(cursor);
    callOnce(Request.newBuilder().setDeleteCursor(delete));
  }

  /**
   * Sets the collection's schema. From now on, appends that do not fit it are refused.
   *
   * @throws ExampledException.FailedPrecondition if stored records do not fit it
   */
  public void setSchema(String collection, ExampleParserConfiguration schema) {
    setSchema(collection, schema, false);
  }

  /**
   * Sets the schema, with {@code force} even if stored records do not fit it.
   */
  public void setSchema(String collection, ExampleParserConfiguration schema, boolean force) {
    SetSchema.Builder set = SetSchema.newBuilder().setCollection(collection).setForce(force);
    call(Request.newBuilder().setSetSchema(set.setSchema(schema.toByteString())));
  }

  /** Removes the collection's schema. */
  public void deleteSchema(String collection) {
    setSchema(collection, ExampleParserConfiguration.getDefaultInstance());
  }

  /** Returns the collection's schema, if it has one. */
  public Optional<ExampleParserConfiguration> getSchema(String collection) {
    GetSchema.Builder get = GetSchema.newBuilder().setCollection(collection);
    ByteString schema = call(Request.newBuilder().setGetSchema(get)).getSchema().getSchema();
    return schema.isEmpty() ? Optional.empty() : Optional.of(parseSchema(schema));
  }

  /** Proposes a schema that all the selected records fit. */
  public ExampleParserConfiguration inferSchema(String collection, Selection selection) {
    InferSchema.Builder infer =
        InferSchema.newBuilder().setCollection(collection).setSelection(selection.message());
    return parseSchema(call(Request.newBuilder().setInferSchema(infer)).getSchema().getSchema());
  }

  /**
   * Erases the records that up to 16,384 tokens name, waits until their bytes are gone, and returns
   * how many there were. It skips those that are gone already. An unknown token erases nothing.
   */
  public long erase(String collection, List<byte[]> tokens) {
    if (tokens.isEmpty()) {
      return 0;
    }
    Erase.Builder erase = Erase.newBuilder().setCollection(collection).addAllTokens(copies(tokens));
    return call(Request.newBuilder().setErase(erase)).getDeleted().getRecords();
  }

  /** Erases the records of a selection, which must have some of where, since and until only. */
  public long erase(String collection, Selection selection) {
    Erase.Builder erase =
        Erase.newBuilder().setCollection(collection).setSelection(selection.message());
    return callOnce(Request.newBuilder().setErase(erase)).getDeleted().getRecords();
  }

  /** Erases every record, clears the cursors' states, and fences out their readers. */
  public long eraseAll(String collection) {
    Erase.Builder erase = Erase.newBuilder().setCollection(collection).setAll(true);
    return callOnce(Request.newBuilder().setErase(erase)).getDeleted().getRecords();
  }

  /** Deletes a collection, waits until its bytes are gone, and returns its number of records. */
  public long delete(String collection) {
    DeleteCollection.Builder delete = DeleteCollection.newBuilder().setCollection(collection);
    return callOnce(Request.newBuilder().setDelete(delete)).getDeleted().getRecords();
  }

  /** Lists the collections that the caller may use. */
  public List<CollectionInfo> collections() {
    Request.Builder list = Request.newBuilder().setList(ListCollections.getDefaultInstance());
    return call(list).getCollections().getCollectionsList();
  }

  /** Opens a TensorBoard run such as "mnist/train", and drops its steps from the first one on. */
  public EventLog eventLog(String run, long firstStep) {
    return new EventLog(endpoint, run, firstStep);
  }

  /** Closes the connection. Another thread's call, and every later one, throws Cancelled. */
  @Override
  public void close() {
    channel.cancel();
    turn.lock();
    try {
      channel.disconnect();
    } finally {
      turn.unlock();
    }
  }

  static ExampleParserConfiguration parseSchema(ByteString schema) {
    try {
      return ExampleParserConfiguration.parseFrom(schema);
    } catch (InvalidProtocolBufferException e) {
      throw new ExampledException.DataLoss("the daemon sent a schema that does not parse");
    }
  }

  private <T> T inTurn(Supplier<T> call) {
    try {
      turn.lockInterruptibly();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new ExampledException.Cancelled("the thread was interrupted");
    }
    try {
      return call.get();
    } finally {
      turn.unlock();
    }
  }

  private Reply call(Request.Builder request) {
    return inTurn(() -> channel.call(request));
  }

  private Reply callOnce(Request.Builder request) {
    return inTurn(() -> channel.callOnce(request));
  }

  private AppendCounts store(Append.Builder append) {
    // The source stays out of the map for as long as its next sequence number is in doubt.
    SourceState known = sources.remove(append.getCollection());
    SourceState source = known != null ? known : SourceState.anonymous();
    Appended appended;
    try {
      append.setSource(source.next(1));
      appended = channel.call(Request.newBuilder().setAppend(append)).getAppended();
    } catch (ExampledException e) {
      if (!channel.replyLost() && e.refusal().isPresent()) {
        // A refused batch does not use up its number.
        sources.put(append.getCollection(), source);
      } else if (!channel.replyLost() && known != null && e instanceof ExampledException.NotFound) {
        // The daemon has forgotten the source, so this takes a new one.
        return store(append);
      }
      throw e;
    }
    AppendCounts counts = source.acknowledge(appended);
    sources.put(append.getCollection(), source);
    endpoint.noteRemoved(counts.getRemoved());
    return counts;
  }

  private List<TrainingExampleRecord> fetch(Get.Builder get, List<byte[]> tokens) {
    List<TrainingExampleRecord> records = new ArrayList<>();
    for (int answered = 0; answered < tokens.size(); ) {
      int end = Math.min(answered + TOKENS_AT_ONCE, tokens.size());
      get.clearTokens().addAllTokens(copies(tokens.subList(answered, end)));
      RecordBatch batch = call(Request.newBuilder().setGet(get)).getBatch();
      for (int i = 0; i < batch.getRecordsCount(); i++) {
        records.add(RecordReader.recordAt(batch, i));
      }
      answered += get.getSkipMissing() ? batch.getTokensAnswered() : batch.getRecordsCount();
    }
    return records;
  }

  private long cardinality(Count.Builder count, String collection, Selection selection) {
    count.setCollection(collection).setSelection(selection.message());
    return call(Request.newBuilder().setCount(count)).getCounted().getCardinality();
  }

  private static Append.Builder appendOf(String collection, List<TrainingExampleRecord> records) {
    if (records.size() > Limits.MAX_BATCH_RECORDS) {
      throw new ExampledException.InvalidArgument(
          "a batch may have at most 16,384 records; use a writer for more");
    }
    Append.Builder append = Append.newBuilder().setCollection(collection);
    records.forEach(each -> append.addRecords(each.message()));
    return append;
  }

  private static List<ByteString> copies(List<byte[]> tokens) {
    return tokens.stream().map(ByteString::copyFrom).toList();
  }
}
