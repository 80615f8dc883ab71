// Runs the workers of the collection "squares", and prints each new record once.
import exampled.Client
import exampled.ExampleReader
import exampled.ReadOptions
import exampled.Selection

fun main() {
    Client().use { client ->
        client.read("squares", Selection.all().cursor("printer"), ReadOptions().refresh()).use { reader ->
            println(reader.map { ExampleReader(it.trainingExample).getLongs("y").single() })
            reader.commit()
        }
    }
}
