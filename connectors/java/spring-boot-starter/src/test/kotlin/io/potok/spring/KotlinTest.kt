package io.potok.spring

import io.potok.At
import io.potok.Computation
import io.potok.Output
import io.potok.Params
import io.potok.RowFunction
import io.potok.State
import io.potok.Timer
import io.potok.runtime.Functions
import io.potok.testing.Harness
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.junit.jupiter.api.Test
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.test.context.runner.ApplicationContextRunner
import java.time.Duration
import java.time.Instant

@JvmRecord
data class View(
    val page: String,
    val seconds: Int,
)

data class Visit(
    val pages: MutableList<String> = mutableListOf(),
    var seconds: Int = 0,
)

data class Settings(
    val gap: Duration = Duration.ofSeconds(30),
)

class Wording {
    fun of(visit: Visit) = "${visit.pages} in ${visit.seconds} s"
}

@Computation
class CloseVisits(
    private val settings: Params<Settings>,
    private val visit: State<Visit>,
    private val timeout: Timer,
    private val wording: Wording,
    private val summaries: Output<String>,
) : RowFunction<View> {
    override fun process(
        message: View,
        at: At,
    ) {
        val open = visit.get(at) ?: Visit().also { visit.set(at, it) }
        open.pages += message.page
        open.seconds += message.seconds
        timeout.reset(at, at.time() + settings.get(at).gap)
    }

    override fun onTimer(
        timer: Timer,
        due: Instant,
        at: At,
    ) = summaries.emit(at, wording.of(visit.take(at)))
}

class KotlinTest {
    @Test
    fun aKotlinFunctionIsABeanWithDataClassesForStateAndParameters() {
        ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(PotokAutoConfiguration::class.java))
            .withUserConfiguration(CloseVisits::class.java, Wording::class.java)
            .run { context ->
                val visits = Harness.of(context.getBean(Functions::class.java), "close_visits")
                assertThatThrownBy { visits.params("""{"gab": "1s"}""") }.hasMessageContaining("field `gab`")
                visits.send("ann", Instant.ofEpochSecond(1), View("a", 2)).run()
                visits.send("ann", Instant.ofEpochSecond(9), View("b", 3)).advanceWatermark(Instant.ofEpochSecond(38))
                assertThat(visits.take<String>("summaries")).isEmpty()
                visits.advanceWatermark(Instant.ofEpochSecond(39))
                assertThat(visits.take<String>("summaries")).containsExactly("[a, b] in 5 s")
            }
    }
}
