"""Teams whose names differ between sources in ways that no rule finds, or that a rule would wrongly take for one.

Teams are separated by `;` or a new line. A team's first name is its usual one, and the others follow after commas.
"""

from typing import Final

_NFL: Final = """
Cardinals, Arizona Cardinals, ARI; Falcons, Atlanta Falcons, ATL; Ravens, Baltimore Ravens, BAL
Bills, Buffalo Bills, BUF; Panthers, Carolina Panthers, CAR; Bears, Chicago Bears, CHI
Bengals, Cincinnati Bengals, CIN; Browns, Cleveland Browns, CLE; Cowboys, Dallas Cowboys, DAL
Broncos, Denver Broncos, DEN; Lions, Detroit Lions, DET; Packers, Green Bay Packers, GB
Texans, Houston Texans, HOU; Colts, Indianapolis Colts, IND; Jaguars, Jacksonville Jaguars, JAX, JAC
Chiefs, Kansas City Chiefs, KC; Raiders, Las Vegas Raiders, LV; Chargers, Los Angeles Chargers, LAC
Rams, Los Angeles Rams, LAR, LA; Dolphins, Miami Dolphins, MIA; Vikings, Minnesota Vikings, MIN
Patriots, New England Patriots, NE; Saints, New Orleans Saints, NO; Giants, New York Giants, NYG
Jets, New York Jets, NYJ; Eagles, Philadelphia Eagles, PHI; Steelers, Pittsburgh Steelers, PIT
49ers, San Francisco 49ers, SF; Seahawks, Seattle Seahawks, SEA; Buccaneers, Tampa Bay Buccaneers, TB
Titans, Tennessee Titans, TEN; Commanders, Washington Commanders, WAS, WSH
"""

_NBA: Final = """
Hawks, Atlanta Hawks, ATL; Celtics, Boston Celtics, BOS; Nets, Brooklyn Nets, BKN; Hornets, Charlotte Hornets, CHA
Bulls, Chicago Bulls, CHI; Cavaliers, Cleveland Cavaliers, CLE; Mavericks, Dallas Mavericks, DAL
Nuggets, Denver Nuggets, DEN; Pistons, Detroit Pistons, DET; Warriors, Golden State Warriors, GSW, GS
Rockets, Houston Rockets, HOU; Pacers, Indiana Pacers, IND; Clippers, Los Angeles Clippers, LAC
Lakers, Los Angeles Lakers, LAL; Grizzlies, Memphis Grizzlies, MEM; Heat, Miami Heat, MIA
Bucks, Milwaukee Bucks, MIL; Timberwolves, Minnesota Timberwolves, MIN; Pelicans, New Orleans Pelicans, NOP, NO
Knicks, New York Knicks, NYK, NY; Thunder, Oklahoma City Thunder, OKC; Magic, Orlando Magic, ORL
76ers, Philadelphia 76ers, Sixers, PHI; Suns, Phoenix Suns, PHX; Trail Blazers, Portland Trail Blazers, POR
Kings, Sacramento Kings, SAC; Spurs, San Antonio Spurs, SAS, SA; Raptors, Toronto Raptors, TOR
Jazz, Utah Jazz, UTA, UTAH; Wizards, Washington Wizards, WAS, WSH
"""

_AFL: Final = """
Adelaide, Adelaide Crows; Brisbane, Brisbane Lions; Carlton, Carlton Blues; Collingwood, Collingwood Magpies
Essendon, Essendon Bombers; Fremantle, Fremantle Dockers; Geelong, Geelong Cats; Gold Coast, Gold Coast Suns
GWS, GWS Giants, Greater Western Sydney, Greater Western Sydney Giants; Hawthorn, Hawthorn Hawks
Melbourne, Melbourne Demons; North Melbourne, North Melbourne Kangaroos, Kangaroos; Port Adelaide, Port Adelaide Power
Richmond, Richmond Tigers; St Kilda, St Kilda Saints; Sydney, Sydney Swans; West Coast, West Coast Eagles
Western Bulldogs, Footscray
"""

_SOCCER: Final = """
Manchester City, Man City; Manchester United, Man United; Nottingham Forest, Nott'm Forest
Wolves, Wolverhampton Wanderers, Wolverhampton; Tottenham, Tottenham Hotspur, Spurs; Brighton, Brighton & Hove Albion
West Ham, West Ham United; Newcastle, Newcastle United; Leeds, Leeds United; Leicester, Leicester City
Ipswich, Ipswich Town; West Brom, West Bromwich Albion; QPR, Queens Park Rangers; Rangers, Glasgow Rangers
Sheffield United, Sheff United; Sheffield Wednesday, Sheffield Weds, Sheff Wed; Dundee; Dundee United
Athletic Bilbao, Ath Bilbao, Athletic Club; Atletico Madrid, Ath Madrid, Club Atletico de Madrid; Real Madrid
Barcelona; Espanyol, Espanol, RCD Espanyol de Barcelona; Real Sociedad, Sociedad, Real Sociedad de Futbol
Real Betis, Betis, Real Betis Balompie; Celta Vigo, Celta; Rayo Vallecano, Vallecano, Rayo Vallecano de Madrid
Alaves, Deportivo Alaves; Bayern Munich, Bayern Munchen, Bayern; Dortmund, Borussia Dortmund, BV Borussia 09 Dortmund
Monchengladbach, Borussia Monchengladbach, M'gladbach, Gladbach
Leverkusen, Bayer Leverkusen, Bayer 04 Leverkusen
Koln, Cologne; Schalke, Schalke 04; Mainz, Mainz 05; Hannover, Hannover 96; Darmstadt, Darmstadt 98
Eintracht Frankfurt, Ein Frankfurt, Frankfurt; Hamburg, Hamburger SV; RB Leipzig, Leipzig; St Pauli
Inter, Inter Milan, Internazionale, Internazionale Milano; Milan; Inter Miami; Verona, Hellas Verona
Paris Saint-Germain, Paris SG, PSG, Paris St Germain, Paris St-G; Paris FC; Lyon, Olympique Lyonnais
Marseille, Olympique de Marseille; Rennes, Stade Rennais; Brest, Stade Brestois, Stade Brestois 29
Lens, Racing Club de Lens
Sporting CP, Sporting Lisbon, Sp Lisbon, Sporting Clube de Portugal; Braga, Sp Braga, Sporting Braga
Copenhagen, Kobenhavn; Red Star Belgrade, Crvena Zvezda; Slavia Prague, Slavia Praha; Sparta Prague, Sparta Praha
Olympiacos, Olympiakos; Los Angeles FC, LAFC; LA Galaxy; New York City, NYCFC
New York Red Bulls, Red Bull New York; United States, USA; Turkey, Turkiye; Czechia, Czech Republic
Ivory Coast, Cote d'Ivoire; South Korea, Korea Republic; Cape Verde, Cabo Verde; DR Congo, Congo DR; Congo
"""

KNOWN_TEAMS: Final = {"nfl": _NFL, "nba": _NBA, "afl": _AFL, "soccer": _SOCCER}
