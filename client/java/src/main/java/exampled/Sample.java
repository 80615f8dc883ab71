package exampled;

/**
 * One draw of {@link Client#sample}.
 *
 * @param drawn the record, whose token is the one to give to {@link Client#setPriorities}
 * @param probability the probability that a draw would give this record
 * @param population how many records there were to draw from
 */
public record Sample(TrainingExampleRecord drawn, double probability, long population) {}
